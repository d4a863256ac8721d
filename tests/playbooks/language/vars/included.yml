of_play: included
