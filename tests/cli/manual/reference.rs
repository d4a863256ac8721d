//! The generated pages.

use crate::support::cache::repository;
use crate::support::{Project, output};

#[test]
fn the_reference_is_what_the_declarations_give() {
    let project = Project::new();
    project.deploy(&["doc", "--markdown", "fresh"]).expect_ok();
    let difference = output(project.program("diff").arg("-rq").arg(repository().join("docs/reference")).arg("fresh"));
    assert!(difference.succeeded(), "the reference is stale; run scripts/reference\n{}", difference.stdout);
}
