- hosts: web
  become: true
  gather_facts: false
  tasks:
    - community.crypto.openssl_dhparam: { path: /srv/new.pem, size: "512", mode: "0640", group: ops }
    - openssl_dhparam: { path: /srv/damaged.pem, size: 512, return_content: true }
      register: made
    - openssl_dhparam: { path: /srv/old.pem, state: absent }
    - openssl_dhparam: { path: /srv/absent/dh.pem, size: 512 }
      ignore_errors: true
    - copy:
        dest: /srv/results
        content: "{{ [made.size, made.filename, made.dhparams.splitlines()[0]] | to_json }}"
