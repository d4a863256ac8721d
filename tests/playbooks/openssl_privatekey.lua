-- No host has the Python library that Ansible needs, so the keys are made in the project's folder.
return { slow = true, ignore = { "rsa.pem", "curve.pem" } }
