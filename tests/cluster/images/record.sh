#!/bin/bash
# Takes the place of the video recorder. It records nothing, and needs UPLOAD_SECONDS to stop.
trap 'sleep "${UPLOAD_SECONDS:-0}"; exit 0' TERM
sleep infinity &
wait
