//! Evaluates an expression.
//!
//! What is undefined is a value, which attributes, filters and tests pass on. An operator that meets it fails.

use std::cmp::Ordering;

use super::frame::Frame;
use super::globals;
use super::statements::Renderer;
use super::syntax::{Argument, Expr};
use crate::ansible::error::{Error, Result};
use crate::ansible::python::{Arguments, Dict, Object, check_size, methods, operators};
use crate::ansible::{filters, secrecy};

impl Renderer {
    pub fn evaluate(&self, expr: &Expr, frame: &Frame) -> Result<Object> {
        let _level = self.context.descend()?;
        self.context.pay(1)?;
        let of = |expr: &Expr| self.evaluate(expr, frame);
        match expr {
            Expr::None => Ok(Object::None),
            Expr::Bool(flag) => Ok(Object::Bool(*flag)),
            Expr::Int(number) => Ok(Object::Int(*number)),
            Expr::Float(number) => Ok(Object::Float(*number)),
            Expr::Str(text) => Ok((**text).into()),
            Expr::Name(name) => Ok(self.look_up(name, frame)),
            Expr::Captured => Ok(frame.get("").into()),
            Expr::List(items) => self.all(items, frame).map(|items| Object::list(items).literal_if(true)),
            Expr::Tuple(items) => self.all(items, frame).map(|items| Object::tuple(items).literal_if(true)),
            Expr::Dict(entries) => self.dict(entries, frame),
            Expr::Attribute(holder, name) => of(holder).map(|holder| holder.attribute(name)),
            Expr::Item(parts) => of(&parts[0]).and_then(|holder| Ok(holder.get(&of(&parts[1])?))),
            Expr::Slice(parts) => self.slice(parts, frame),
            Expr::Not(operand) => of(operand).and_then(|operand| Ok((!operand.is_true()?).into())),
            Expr::Negative(operand) => of(operand).and_then(|operand| negative(&operand)),
            Expr::Binary(operator, operands) => self.binary(operator, operands, frame),
            Expr::Comparison(first, rest) => self.comparison(first, rest, frame),
            Expr::If(parts, otherwise) => match (of(&parts[0]).and_then(|test| test.is_true())?, otherwise) {
                (true, _) => of(&parts[1]),
                (false, Some(otherwise)) => of(otherwise),
                (false, None) => Ok("".into()),
            },
            Expr::Filter(input, name, arguments) => self.plugin(filters::apply, (input, name, arguments), frame),
            Expr::Test(input, name, arguments) => self.plugin(filters::test, (input, name, arguments), frame),
            Expr::Call(callee, arguments) => {
                self.arguments(arguments, frame).and_then(|it| self.call(callee, it, frame))
            }
        }
    }

    fn look_up(&self, name: &str, frame: &Frame) -> Object {
        let variable = || frame.sees_variables().then(|| self.context.variable(name)).flatten();
        frame
            .get(name)
            .or_else(variable)
            .or_else(|| globals::find(name))
            .unwrap_or_else(|| self.context.undefined(name))
    }

    fn all(&self, exprs: &[Expr], frame: &Frame) -> Result<Vec<Object>> {
        exprs.iter().map(|expr| self.evaluate(expr, frame)).collect()
    }

    fn passed(&self, expr: &Expr, frame: &Frame) -> Result<Object> {
        match self.evaluate(expr, frame)? {
            literal if literal.is_literal() => self.context.pay_to_read(&literal).map(|()| literal.passed()),
            other => Ok(other),
        }
    }

    fn dict(&self, entries: &[(Expr, Expr)], frame: &Frame) -> Result<Object> {
        let entries = entries.iter().map(|(key, value)| Ok((self.evaluate(key, frame)?, self.evaluate(value, frame)?)));
        Dict::of_pairs(entries.collect::<Result<Vec<_>>>()?).map(|dict| Object::Dict(dict).literal_if(true))
    }

    fn slice(&self, parts: &[Expr; 4], frame: &Frame) -> Result<Object> {
        let [sequence, start, stop, step] = parts.each_ref().map(|part| self.evaluate(part, frame));
        let (sequence, bounds) = (sequence?, [start?, stop?, step?]);
        let is_literal = sequence.is_literal();
        let sliced =
            secrecy::deriving(&self.context, sequence, Arguments::default(), |it, _| operators::slice(&it, &bounds));
        self.context.paid_for(Object::from(sliced).literal_if(is_literal))
    }

    fn plugin(
        &self,
        apply: fn(&crate::ansible::context::Context, &str, Object, Arguments) -> Result<Object>,
        (input, name, arguments): (&Expr, &str, &[Argument]),
        frame: &Frame,
    ) -> Result<Object> {
        apply(&self.context, name, self.passed(input, frame)?, self.arguments(arguments, frame)?)
    }

    fn binary(&self, operator: &str, [left, right]: &[Expr; 2], frame: &Frame) -> Result<Object> {
        let left = self.evaluate(left, frame)?;
        if matches!(operator, "and" | "or") {
            return if left.is_true()? == (operator == "or") { Ok(left) } else { self.evaluate(right, frame) };
        }
        let right = self.evaluate(right, frame)?;
        let result = match operator {
            "~" => {
                let (left, right) = (self.context.printed(&left)?, self.context.printed(&right)?);
                check_size(left.len() + right.len()).map(|()| [&*left, &right].concat().into())
            }
            "%" => secrecy::deriving(&self.context, left, Arguments::of([right]), |left, right| {
                operators::arithmetic(operator, &left, &right.positional.into_iter().next().into())
            }),
            "+" if left.is_literal() != right.is_literal() => {
                operators::arithmetic("+", &left.passed(), &right.passed())
            }
            "+" | "-" | "*" | "/" | "//" | "**" => operators::arithmetic(operator, &left, &right)
                .map(|result| result.literal_if(left.is_literal() || right.is_literal())),
            _ => self.context.pay_to_read(&right).and_then(|()| holds(operator, &left, &right)).map(Object::Bool),
        };
        self.context.paid_for(result?)
    }

    fn comparison(&self, first: &Expr, rest: &[(&'static str, Expr)], frame: &Frame) -> Result<Object> {
        let mut left = self.evaluate(first, frame)?;
        for (operator, right) in rest {
            let right = self.evaluate(right, frame)?;
            if !holds(operator, &left, &right)? {
                return Ok(false.into());
            }
            left = right;
        }
        Ok(true.into())
    }

    pub fn arguments(&self, arguments: &[Argument], frame: &Frame) -> Result<Arguments> {
        let mut all = Arguments::default();
        for argument in arguments {
            match argument {
                Argument::Positional(value) => all.positional.push(self.passed(value, frame)?),
                Argument::Named(name, value) => all.named.push(((**name).into(), self.passed(value, frame)?)),
                Argument::Unpacked(values) => all.positional.extend(self.passed(values, frame)?.items()?),
                Argument::UnpackedNamed(values) => {
                    for (name, value) in self.passed(values, frame)?.as_dict()?.entries() {
                        all.named.push((name.as_str()?.into(), value));
                    }
                }
            }
        }
        Ok(all)
    }

    pub fn call(&self, callee: &Expr, arguments: Arguments, frame: &Frame) -> Result<Object> {
        let called = match callee {
            Expr::Attribute(holder, method) => self.call_method(self.evaluate(holder, frame)?, method, arguments),
            _ => self.call_object(&self.evaluate(callee, frame)?, arguments),
        };
        self.context.paid_for(filters::passing_undefined(called)?.passed())
    }

    fn call_object(&self, callee: &Object, arguments: Arguments) -> Result<Object> {
        let called =
            if let Object::Foreign(object) = callee { object.call(&self.context, None, arguments) } else { None };
        called.unwrap_or_else(|| Err(callee.not_a("something to call")))
    }

    fn call_method(&self, holder: Object, method: &str, arguments: Arguments) -> Result<Object> {
        if let Object::Foreign(object) = &holder
            && let Some(result) = object.call(&self.context, Some(method), arguments.clone())
        {
            return result;
        }
        methods::invoke(&self.context, &holder, method, arguments.clone())
            .unwrap_or_else(|| self.call_object(&holder.get(&method.into()), arguments))
    }
}

fn negative(operand: &Object) -> Result<Object> {
    match operand {
        Object::Float(number) => Ok(Object::Float(-number)),
        _ => operators::arithmetic("-", &Object::Int(0), operand),
    }
}

fn holds(operator: &str, left: &Object, right: &Object) -> Result<bool> {
    let is_ordered = |test: fn(Ordering) -> bool| Ok(operators::compare(left, right)?.is_some_and(test));
    match operator {
        "==" => operators::equal(left, right),
        "!=" => operators::equal(left, right).map(|is_equal| !is_equal),
        "in" => operators::contains(right, left),
        "not in" => operators::contains(right, left).map(|is_in| !is_in),
        "<" => is_ordered(Ordering::is_lt),
        "<=" => is_ordered(Ordering::is_le),
        ">" => is_ordered(Ordering::is_gt),
        ">=" => is_ordered(Ordering::is_ge),
        _ => Err(Error::new(format!("internal error: there is no operator `{operator}`"))),
    }
}
