#!/bin/bash
# Starts a real hub (given `hub`), or a real Node with headless Chromium, from the variables of docker-selenium's images.
set -f
export SE_OFFLINE=true SE_AVOID_STATS=true
read -ra options <<<"--tracing false ${SE_OPTS:-}"
selenium=(java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx400m -cp '/opt/selenium/lib/*' org.openqa.selenium.grid.Main)
[ "$1" = hub ] && exec "${selenium[@]}" hub "${options[@]}"

stereotype=$(jq -cn --argjson extra "${SE_NODE_STEREOTYPE_EXTRA:-{\}}" --arg pod "$HOSTNAME" '{
  browserName: "chrome", browserVersion: (env.SE_NODE_BROWSER_VERSION // "156.0"), platformName: "linux",
  "se:containerName": $pod, "container:hostname": $pod,
  "goog:chromeOptions": { binary: "/usr/bin/chromium", args: ["--headless", "--no-sandbox", "--disable-gpu",
    "--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"] }
} + $extra')
cat >/tmp/node.toml <<END
[events]
publish = "tcp://$SE_EVENT_BUS_HOST:4442"
subscribe = "tcp://$SE_EVENT_BUS_HOST:4443"
[node]
detect-drivers = false
max-sessions = ${SE_NODE_MAX_SESSIONS:-1}
override-max-sessions = true
session-timeout = ${SE_NODE_SESSION_TIMEOUT:-300}
drain-after-session-count = ${SE_DRAIN_AFTER_SESSION_COUNT:-0}
enable-managed-downloads = ${SE_NODE_ENABLE_MANAGED_DOWNLOADS:-false}
heartbeat-period = 30
[[node.driver-configuration]]
display-name = "chrome"
webdriver-executable = "/usr/bin/chromedriver"
stereotype = '$stereotype'
max-sessions = ${SE_NODE_MAX_SESSIONS:-1}
END
JAVA_TOOL_OPTIONS=-Dwebdriver.chrome.driver=/usr/bin/chromedriver "${selenium[@]}" node --config /tmp/node.toml "${options[@]}" &
# As in the published images, SIGTERM stops the Node, and the container exits 0 however the Node ends.
trap 'kill $!' TERM INT
wait
wait
exit 0
