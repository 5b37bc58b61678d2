#!/bin/sh
# Runs the scaler with just the permissions that its arguments and variables call for. Deno cannot narrow a
# permission once it runs, so a first run, which may only read variables, works them out.
# Usage: launch.sh DENO PROGRAM [ARGUMENT...]
deno=$1 program=$2
shift 2
# Deno itself would call home, whatever the permissions.
export DENO_NO_UPDATE_CHECK=1
flags=$("$deno" run --quiet --no-prompt --allow-env "$program" permissions "$@") || exit
# One flag on each line, and a * in them is a host pattern.
set -f
IFS='
'
exec "$deno" run --quiet $flags "$program" "$@"
