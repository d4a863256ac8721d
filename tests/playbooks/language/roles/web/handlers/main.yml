- name: note the role's handler
  shell: echo "role {{ web_var }}" >>/srv/out/handlers
  listen: a topic
