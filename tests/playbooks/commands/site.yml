- hosts: web
  become: true
  gather_facts: false
  tasks:
    - command: mkdir /srv/out creates=/srv/out
    - script: greet.sh one "two words" chdir=/srv
    - raw: echo raw >>/srv/out/raw
    - shell: |
        for word in a b; do
          echo "it's $word" \
            continued
        done >lines
      args: { chdir: /srv/out }
    - name: In the background
      shell: sleep 1; echo late | tee /srv/out/late; exit 2
      async: 30
      poll: 0
      register: job
    - async_status: { jid: "{{ job.ansible_job_id }}" }
      register: ended
      until: ended is finished
      retries: 30
      delay: 1
      failed_when: false
      changed_when: false
    - async_status: { jid: "{{ job.ansible_job_id }}", mode: cleanup }
    - name: As a job that is waited for
      command: echo waited
      async: 30
      poll: 1
      register: waited
      no_log: true
    - name: Only look
      command: touch /srv/out/never creates=/srv/out/never
      check_mode: true
      register: looked
      notify: note
    - command: sleep 5
      timeout: 1
      ignore_errors: true
      register: late
    - shell: cat >/srv/out/results
      args:
        stdin: "{{ [job is started, job is finished, ended.rc, ended.stdout, waited.stdout, waited is finished,
          looked is changed, late is failed] | to_json }}"
  handlers:
    - name: note
      shell: echo notified >>/srv/out/handler
