return require "ansible.modules.systemd_service"
