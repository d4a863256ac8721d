return {
  setup = [[useradd -M -G adm homeless && useradd -m leaver && groupadd old && mkdir /srv/let
    touch /var/mail/leaver && chown leaver /var/mail/leaver]],
  drift = [[usermod -U -G users -c Other -e '' full && chage -M 5 full && rm -r /home/plain && groupmod -g 4250 crew
    mkdir /home/leaver && chown 4999 /home/leaver]],
  probe = "ls /var/mail",
}
