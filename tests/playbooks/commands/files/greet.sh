#!/bin/sh
echo "$(id -un) in $PWD got $1 and $2" >>/srv/out/greetings
