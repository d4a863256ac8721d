return require "ansible.modules.setup"
