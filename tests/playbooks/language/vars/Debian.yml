of_system: "{{ of_file }} on Debian"
