-- The first argument of a fact that can ask any of the package managers.
return {
  "string",
  name = "manager",
  required = true,
  choices = { "apt", "apk", "dnf", "zypper", "pacman" },
  doc = "The package manager.",
}
