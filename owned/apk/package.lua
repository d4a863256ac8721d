return require "deploy.packages.removal"(require "deploy.packages.managers.apk")
