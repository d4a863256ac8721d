-- Everything that the example writes, deploy's own state included, is in scratch/ beside this file.
return {
  here = { "@local", _chdir = controller.folder, state_dir = controller.folder .. "/scratch/state", port = 8080 },
}
