- name: of inner
  shell: echo inner >>/srv/out/handlers
