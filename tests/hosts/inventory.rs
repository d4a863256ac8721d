//! Inventories against the real Ansible and OpenTofu.

use serde_json::json;

use crate::support::ansible::{FIXTURES, assert_same_listing, fixture};
use crate::support::lab::Lab;
use crate::support::{Project, quote};

crate::host_tests![
    listings_agree_with_ansible_inventory,
    terraform_outputs_are_empty_until_applied_and_then_hosts,
    a_terraform_output_can_be_the_whole_inventory,
    terraform_outputs_that_name_no_host_are_refused,
    words_for_off_are_listed_and_rendered_as_ansible_does,
];

fn listings_agree_with_ansible_inventory(lab: &Lab) {
    let ansible = quote(lab.tool("ansible-inventory"));
    for name in FIXTURES {
        let project = fixture(name);
        assert_same_listing(&project, &project.sh(&format!("{ansible} -i hosts --list")));
    }
}

fn words_for_off_are_listed_and_rendered_as_ansible_does(lab: &Lab) {
    let project = Project::new();
    let vars = "[all:vars]\nd=false\ne='no'\nf=off # later\ng={'h': 'no'}\nansible_connection=local\n";
    project.write("hosts", format!("here a=FALSE b=\"no\" c=False\n{vars}"));
    assert_same_listing(&project, &project.sh(&format!("{} -i hosts --list", quote(lab.tool("ansible-inventory")))));

    project.write(
        "a.j2",
        "{{ a }} {{ b }} {{ c }} {{ d }} {{ e }} {{ f }} {{ g.h }} {{ d | bool }} {{ 1 if d else 0 }}\n",
    );
    let ansible = format!(
        "{} -i hosts -e 'ansible_python_interpreter={{{{ansible_playbook_python}}}}'",
        quote(lab.tool("ansible"))
    );
    project.sh(&format!("{ansible} here -m template -a \"src=a.j2 dest=$PWD/theirs\""));
    let script = format!("files.template {{ src = 'a.j2', dest = {:?}, data = host.data }}", project.path("ours"));
    let state = format!("state_dir={}", project.state_dir().display());
    project.write("deploy.lua", script).deploy(&["run", "hosts", "--yes", "--data", &state]).expect_ok();
    assert_eq!(project.read("ours"), project.read("theirs"));
}

fn terraform_outputs_that_name_no_host_are_refused(lab: &Lab) {
    let project = terraform_project(lab, r#"output "web_addresses" { value = ["192.0.2.1"] }"#);
    apply(&project);
    project.deploy(&["hosts", "@terraform/infra"]).expect_code(2).expect_text("names hosts (web_addresses)");
    project.deploy(&["hosts", "@local,@terraform/infra"]).expect_ok().expect_text("names hosts (web_addresses)");
}

fn terraform_project(lab: &Lab, configuration: &str) -> Project {
    let project = Project::new().env("DEPLOY_TERRAFORM", lab.tool("tofu"));
    project.write("infra/main.tf", configuration);
    project
}

fn apply(project: &Project) {
    project.sh(r#"cd infra; "$DEPLOY_TERRAFORM" init; "$DEPLOY_TERRAFORM" apply -auto-approve"#);
}

fn terraform_outputs_are_empty_until_applied_and_then_hosts(lab: &Lab) {
    let project = terraform_project(
        lab,
        r#"
        resource "terraform_data" "web" {
          count = 2
          input = "192.0.2.${count.index + 1}"
        }
        output "web_ips" { value = terraform_data.web[*].output }
        output "db_hosts" { value = { db1 = "192.0.2.9" } }
        output "spare_hosts" { value = [] }
        output "subnets" { value = ["subnet-1"] }
        output "token" {
          value     = "from-terraform"
          sensitive = true
        }
        "#,
    );
    project.write(
        "inventory.lua",
        r#"local outputs = terraform.outputs "infra"
           return { web = outputs.web_ips or {}, all = { token = outputs.token } }"#,
    );
    let list = |inventory: &str| project.deploy(&["hosts", inventory, "--json"]).expect_ok().json();
    assert_eq!(list("@terraform/infra")["_meta"]["hostvars"], json!({}));
    assert_eq!(list("inventory.lua")["web"], json!({}));

    apply(&project);
    let expected = json!({
        "_meta": { "format": 1, "hostvars": {
            "@local": {}, "192.0.2.1": {}, "192.0.2.2": {}, "db1": { "ssh_hostname": "192.0.2.9" },
        } },
        "all": { "hosts": ["@local"], "children": ["db", "spare", "web"] },
        "db": { "hosts": ["db1"] }, "spare": {}, "web": { "hosts": ["192.0.2.1", "192.0.2.2"] },
    });
    assert_eq!(list("@local,@terraform/infra"), expected);
    assert_eq!(list("inventory.lua")["_meta"]["hostvars"]["192.0.2.2"], json!({ "token": "(secret)" }));
    project.deploy(&["hosts", "@terraform/ifnra"]).expect_code(2).expect_text("does not exist");
}

fn a_terraform_output_can_be_the_whole_inventory(lab: &Lab) {
    let project = terraform_project(
        lab,
        r#"
        output "inventory" {
          sensitive = true
          value = {
            web = { hosts = [{ name = "web1", ssh_hostname = "192.0.2.1", token = "from-terraform" }], vars = { port = 80 } }
          }
        }
        "#,
    );
    apply(&project);
    let listing = project.deploy(&["hosts", "@terraform/infra", "--json"]).expect_ok().json();
    let expected = json!({ "name": "web1", "ssh_hostname": "192.0.2.1", "token": "(secret)", "port": 80 });
    assert_eq!(listing["_meta"]["hostvars"]["web1"], expected);
}
