- hosts: web
  gather_facts: false
  tasks:
    - delegate_to: localhost
      block:
        - openssl_privatekey: path={{ playbook_dir }}/rsa.pem size=2048
          register: rsa
          # Ansible's report would hold the modulus, which is too large a number for the tests to read.
          no_log: true
        - openssl_privatekey: path={{ playbook_dir }}/curve.pem type=ECC curve=secp384r1 mode=0640
          no_log: true
        - shell: |
            for key in rsa.pem curve.pem; do
              head -n 1 $key; stat -c %a $key; openssl pkey -in $key -noout -text | head -n 1
            done >results
            echo {{ rsa.size }} {{ rsa.type }} {{ rsa.filename | basename }} >>results
          args:
            chdir: "{{ playbook_dir }}"
