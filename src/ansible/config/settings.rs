//! The settings that bear on a result. Any other is about Python or Ansible's own output.

use self::Effect::{Key, OnlyIf, Read};

pub enum Effect {
    /// The code that it concerns asks for it.
    Read,
    /// It is the default for this key of every host.
    Key(&'static str),
    /// It is refused unless it has one of these values, written in lower case and without spaces.
    OnlyIf(&'static [&'static str]),
}

pub struct Setting {
    /// Each `SECTION.KEY`, or a key of `[defaults]`, from the weakest up. The first names the setting.
    pub keys: &'static [&'static str],
    /// Without `ANSIBLE_`, from the weakest up.
    pub variables: &'static [&'static str],
    pub effect: Effect,
}

const fn setting(keys: &'static [&'static str], variables: &'static [&'static str], effect: Effect) -> Setting {
    Setting { keys, variables, effect }
}

const UNSET: Effect = OnlyIf(&[""]);
const PRECEDENCE: &str = "all_inventory,groups_inventory,all_plugins_inventory,all_plugins_play,groups_plugins_inventory,groups_plugins_play";
/// Their statements are always there.
const EXTENSIONS: &[&str] = &[
    "",
    "jinja2.ext.do",
    "jinja2.ext.loopcontrols",
    "jinja2.ext.do,jinja2.ext.loopcontrols",
    "jinja2.ext.loopcontrols,jinja2.ext.do",
];

pub const SETTINGS: &[Setting] = &[
    setting(&["inventory"], &["INVENTORY"], Read),
    setting(&["inventory_ignore_extensions", "inventory.ignore_extensions"], &["INVENTORY_IGNORE"], Read),
    setting(&["inventory_ignore_patterns", "inventory.ignore_patterns"], &["INVENTORY_IGNORE_REGEX"], Read),
    setting(&["ansible_managed"], &[], Read),
    setting(&["inject_facts_as_vars"], &["INJECT_FACT_VARS"], Read),
    setting(&["vars_plugins"], &["VARS_PLUGINS"], Read),
    setting(&["roles_path"], &["ROLES_PATH"], Read),
    setting(&["collections_path", "collections_paths"], &["COLLECTIONS_PATHS", "COLLECTIONS_PATH"], Read),
    setting(&["library"], &["LIBRARY"], Read),
    setting(&["action_plugins"], &["ACTION_PLUGINS"], Read),
    setting(&["filter_plugins"], &["FILTER_PLUGINS"], Read),
    setting(&["lookup_plugins"], &["LOOKUP_PLUGINS"], Read),
    setting(&["test_plugins"], &["TEST_PLUGINS"], Read),
    setting(&["executable"], &["EXECUTABLE"], Read),
    setting(&["facts_modules"], &["FACTS_MODULES"], Read),
    setting(&["enable_task_debugger"], &["ENABLE_TASK_DEBUGGER"], Read),
    setting(&["playbook_vars_root"], &["PLAYBOOK_VARS_ROOT"], Read),
    setting(&["inventory.host_pattern_mismatch"], &["HOST_PATTERN_MISMATCH"], Read),
    setting(&["privilege_escalation.become_allow_same_user"], &["BECOME_ALLOW_SAME_USER"], Read),
    setting(&["gathering"], &["GATHERING"], Read),
    setting(&["force_handlers"], &["FORCE_HANDLERS"], Read),
    setting(&["any_errors_fatal"], &["ANY_ERRORS_FATAL"], Read),
    setting(&["private_role_vars"], &["PRIVATE_ROLE_VARS"], Read),
    setting(&["error_on_missing_handler"], &["ERROR_ON_MISSING_HANDLER"], Read),
    setting(&["no_log"], &["NO_LOG"], Read),
    setting(&["task_timeout"], &["TASK_TIMEOUT"], Read),
    setting(&["strategy"], &["STRATEGY"], Read),
    setting(&["ask_vault_pass"], &["ASK_VAULT_PASS"], Read),
    setting(&["vault_password_file"], &["VAULT_PASSWORD_FILE"], Read),
    setting(&["vault_identity"], &["VAULT_IDENTITY"], Read),
    setting(&["vault_identity_list"], &["VAULT_IDENTITY_LIST"], Read),
    setting(&["vault_id_match"], &["VAULT_ID_MATCH"], Read),
    setting(&["vault_encrypt_salt"], &["VAULT_ENCRYPT_SALT"], Read),
    setting(&["private_key_file"], &["PRIVATE_KEY_FILE"], Read),
    setting(&["connection_password_file"], &["CONNECTION_PASSWORD_FILE"], Read),
    setting(&["become_password_file"], &["BECOME_PASSWORD_FILE"], Read),
    setting(&["remote_user"], &["REMOTE_USER"], Key("ansible_user")),
    setting(&["remote_port"], &["REMOTE_PORT"], Key("ansible_port")),
    setting(&["transport"], &["TRANSPORT"], Key("ansible_connection")),
    setting(&["timeout", "ssh_connection.timeout"], &["TIMEOUT", "SSH_TIMEOUT"], Key("ansible_ssh_timeout")),
    setting(
        &["host_key_checking", "ssh_connection.host_key_checking"],
        &["HOST_KEY_CHECKING", "SSH_HOST_KEY_CHECKING"],
        Key("ansible_host_key_checking"),
    ),
    setting(&["ssh_connection.ssh_args"], &["SSH_ARGS"], Key("ansible_ssh_args")),
    setting(&["ssh_connection.ssh_common_args"], &["SSH_COMMON_ARGS"], Key("ansible_ssh_common_args")),
    setting(&["ssh_connection.ssh_extra_args"], &["SSH_EXTRA_ARGS"], Key("ansible_ssh_extra_args")),
    setting(&["ssh_connection.ssh_executable"], &["SSH_EXECUTABLE"], Key("ansible_ssh_executable")),
    setting(&["ssh_connection.pkcs11_provider"], &["PKCS11_PROVIDER"], Key("ansible_ssh_pkcs11_provider")),
    setting(&["privilege_escalation.become"], &["BECOME"], Key("ansible_become")),
    setting(&["privilege_escalation.become_method"], &["BECOME_METHOD"], Key("ansible_become_method")),
    setting(&["privilege_escalation.become_user"], &["BECOME_USER"], Key("ansible_become_user")),
    setting(&["privilege_escalation.become_exe"], &["BECOME_EXE"], Key("ansible_become_exe")),
    setting(&["privilege_escalation.become_flags"], &["BECOME_FLAGS"], Key("ansible_become_flags")),
    setting(&["sudo_become_plugin.password"], &["BECOME_PASS", "SUDO_PASS"], Key("ansible_become_password")),
    setting(&["sudo_become_plugin.executable"], &["SUDO_EXE"], Key("ansible_sudo_exe")),
    setting(&["sudo_become_plugin.flags"], &["SUDO_FLAGS"], Key("ansible_sudo_flags")),
    setting(&["sudo_become_plugin.chdir"], &["SUDO_CHDIR"], Key("ansible_sudo_chdir")),
    setting(&["su_become_plugin.executable"], &["SU_EXE"], Key("ansible_su_exe")),
    setting(&["su_become_plugin.flags"], &["SU_FLAGS"], Key("ansible_su_flags")),
    setting(&["sudo_become_plugin.user"], &["SUDO_USER"], UNSET),
    setting(&["su_become_plugin.user"], &["SU_USER"], UNSET),
    setting(&["doas_become_plugin.user"], &["DOAS_USER"], UNSET),
    setting(&["hash_behaviour"], &["HASH_BEHAVIOUR"], OnlyIf(&["replace"])),
    setting(&["precedence"], &["PRECEDENCE"], OnlyIf(&[PRECEDENCE])),
    setting(&["jinja2_extensions"], &["JINJA2_EXTENSIONS"], OnlyIf(EXTENSIONS)),
    setting(&["null_representation"], &["NULL_REPRESENTATION"], UNSET),
    setting(
        &["vars_plugins_enabled"],
        &["VARS_ENABLED"],
        OnlyIf(&["host_group_vars", "ansible.builtin.host_group_vars"]),
    ),
    setting(&["run_vars_plugins"], &["RUN_VARS_PLUGINS"], OnlyIf(&["demand"])),
    setting(&["vars_host_group_vars.stage"], &["VARS_PLUGIN_STAGE"], OnlyIf(&["all", "task"])),
    setting(&["yaml_valid_extensions"], &["YAML_FILENAME_EXT"], OnlyIf(&[".yml,.yaml,.json"])),
    setting(&["force_valid_group_names"], &["TRANSFORM_INVALID_GROUP_CHARS"], OnlyIf(&["never", "ignore"])),
    setting(&["tags.run"], &["RUN_TAGS"], OnlyIf(&["", "all"])),
    setting(&["tags.skip"], &["SKIP_TAGS"], UNSET),
];
