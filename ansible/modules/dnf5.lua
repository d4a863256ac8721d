return require "ansible.modules.dnf"
