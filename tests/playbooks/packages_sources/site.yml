- hosts: web
  become: true
  gather_facts: false
  tasks:
    - apt_repository: { repo: "deb [arch=i386]  http://b.example two main", state: absent, update_cache: false }
    - apt_repository: { repo: "deb [trusted=yes] {{ apt_url }} ./", filename: local, mode: "0640" }
    - apt: name=demo
    - name: Other options make it another source
      apt_repository: { repo: "deb {{ apt_url }} ./", state: absent }
    - name: A repository that is down is not listed
      apt_repository: { repo: "deb {{ http_url }}/gone stable main", update_cache_retries: 1 }
      ignore_errors: true
    - apt_repository: { repo: "deb-src [arch=amd64] https://c.example/a-b/ three  main # why", update_cache: false }
    - apt_repository: { repo: "deb http://a.example/debian one main", update_cache: false }
    - apt_key: { url: "{{ http_url }}/both.asc", id: "0x50996035AA2D93CD" }
    - apt_key: { data: "{{ lookup('file', 'three.asc') }}", keyring: /etc/apt/keyrings/shared.gpg }
    - apt_key: { url: "{{ http_url }}/one.asc", state: absent }
    - deb822_repository:
        name: My_App
        types: [deb, deb-src]
        uris: https://d.example/debian
        suites: stable
        components: [main, extra]
        architectures: amd64
        enabled: true
        pdiffs: false
        date_max_future: 10
        signed_by: "{{ http_url }}/one.asc"
    - deb822_repository:
        name: Inline key 1.2
        uris: https://e.example
        suites: ./
        signed_by: "{{ lookup('file', 'two.asc') }}"
        mode: "0600"
    - debconf: { name: demo, question: demo/on, vtype: boolean, value: true }
    - debconf: { name: demo, question: demo/parts, vtype: multiselect, value: [b, a], unseen: true }
