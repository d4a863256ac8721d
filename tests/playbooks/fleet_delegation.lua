return { count = 2, setup = "mkdir -m 700 /srv/private && touch /srv/private/key", ignore = { "state" } }
