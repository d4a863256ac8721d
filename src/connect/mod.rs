//! Byte streams to a shell on a host: SSH, a local process, a chroot or a container.
