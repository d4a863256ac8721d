- hosts: web
  become: true
  gather_facts: false
  tasks:
    - copy:
        dest: /etc/systemd/system/fresh.service
        content: |
          [Service]
          ExecStart=/bin/sleep infinity
          [Install]
          WantedBy=multi-user.target
    - systemd: { daemon_reload: true }
      notify: Never
    - service: { name: fresh, state: started, enabled: true }
      register: fresh
    - name: Enabling does not start
      service: name=idle enabled=yes
    - name: Stopping does not disable
      systemd_service: { name: busy.service, state: stopped }
      register: busy
    - name: A reload starts it
      service: { name: reloaded, state: reloaded, sleep: 5 }
    - systemd: { name: barred, state: stopped, enabled: false, masked: true }
    - service: { name: absent, state: stopped }
      register: absent
      failed_when: absent is failed and 'Could not find the requested service' not in absent.msg
    - systemd: { name: absent }
      register: asked
    - service_facts:
    - copy:
        dest: /srv/results
        content: |
          {{ fresh.name }} {{ fresh.state }} {{ fresh.enabled }} {{ fresh.status.ActiveState }}
          {{ busy.state }} {{ busy.status.ActiveState }} {{ busy.status.FragmentPath }} {{ busy.status.UnitFileState }}
          {{ absent.msg }} {{ asked.status.LoadState }}
          {% for name in services | sort if name is not match('user|systemd-(journald|logind|time|host)|dbus') %}
          {{ name }} {{ ansible_facts.services[name] | to_json(sort_keys=true) }}
          {% endfor %}
  handlers:
    - name: Never
      command: touch /srv/notified
