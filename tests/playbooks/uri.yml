- hosts: web
  become: true
  gather_facts: false
  vars:
    api: http://127.0.0.1:8000
  tasks:
    - uri: url={{ api }}/200 creates=/etc/passwd
    - uri: url={{ api }}/file dest=/srv/page mode=0640
    - uri: { url: "{{ api }}/302", return_content: true, headers: { X-Token: 12 } }
      register: page
    - name: A POST is no change
      uri: { url: "{{ api }}/201", method: POST, body: { z: [1, null], a: é }, body_format: json, status_code: [200, 201] }
      notify: never
    - uri:
        url: "{{ api }}/307"
        method: put
        body: { b: a b&c/d, a: [1, 2] }
        body_format: form-urlencoded
        follow_redirects: all
      register: put
      changed_when: put.json.method == 'PUT'
    - uri: url={{ api }}/302 follow_redirects=none status_code=302,303
      register: moved
      failed_when: moved.x_tag != 'one'
    - uri: url={{ api }}/private user=app password=app-word
    - uri: url={{ api }}/late/one
      register: late
      until: late.status is defined and late.status == 200
      delay: 0
    - uri: url={{ api }}/404
      register: lost
      ignore_errors: true
    - uri: url=http://127.0.0.1:8001/
      register: down
      failed_when: false
    - block:
        - uri: url={{ api }}/500
          register: broken
      rescue:
        - set_fact: { rescued: true }
    - shell: printf '%s\n' {{ fields | map('string') | map('quote') | join(' ') }} >/srv/results
      vars:
        fields:
          - "{{ [page.status, page.content, page.json, page.content_type, page.url, page.redirected, page.msg] }}"
          - "{{ [page.cookies, page.cookies_string, page.changed, page.failed, put.json, put.content is defined] }}"
          - "{{ [moved.status, moved.location, moved.redirected, moved.msg, late.attempts, late.status] }}"
          - "{{ [lost.status, lost.failed, lost.msg, lost.json, lost.content is defined, down.status, broken.status] }}"
  handlers:
    - name: never
      command: touch /srv/notified
