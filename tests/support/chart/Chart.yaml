apiVersion: v2
name: selenium-grid
description: A stand-in for docker-selenium's chart, with its value names and its ScaledJob made as a Helm hook
version: 1.0.0
