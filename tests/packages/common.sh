# shellcheck shell=bash
# Functions shared by the package tests, which run in the repository root.
temporary_directory=$(mktemp -d)
screenshot_directory=$PWD/build/packages/screenshots
mkdir -p "$screenshot_directory"
query='"return redis.call([[HGETALL]], [[robot:1]])"||"name::STRING"||"level::LONG"'
query_message='robot:1 {"name": "Zoë", "level": 87}'
expected_query_record='{"name":"Zoë","level":87}'

# expect_equal DESCRIPTION EXPECTED ACTUAL
expect_equal() {
  if [[ $2 != "$3" ]]; then
    printf 'FAILED: %s\n  expected: %s\n  actual:   %s\n' "$1" "$2" "$3" >&2
    exit 1
  fi
  echo "ok: $1"
}

# test_command_line COMMAND...
test_command_line() {
  expect_equal "matches a message" 1 "$(printf 'a/é 1\r\nb/c 2\r\n' | "$@" match -c -d mqtt '+/é')"
  expect_equal "runs a query" "$expected_query_record" "$("$@" query --json "$query" <<<"$query_message")"
}

# test_window NAME TITLE COMMAND...
# Starts COMMAND, waits for a window whose title matches TITLE, saves the screenshot NAME.png, and sends Ctrl+Q.
test_window() {
  "${@:3}" &
  local process_id=$! window_id
  window_id=$(timeout 120 xdotool search --sync --onlyvisible --name "$2" | tail -n 1)
  sleep 3
  import -window root "$screenshot_directory/$1.png"
  xdotool mousemove --window "$window_id" 600 400 windowfocus --sync "$window_id" key ctrl+q
  timeout 30 tail --pid "$process_id" -f /dev/null
  wait "$process_id"
  echo "ok: opens its window and quits; see $screenshot_directory/$1.png"
}

start_display() {
  Xvfb -displayfd 3 -screen 0 1300x780x24 -nolisten tcp 3>"$temporary_directory/display" 2>/dev/null &
  until [[ -s $temporary_directory/display ]]; do sleep 0.1; done
  DISPLAY=:$(<"$temporary_directory/display")
  export DISPLAY
}

release_resources() {
  jobs -p | xargs -r kill 2>/dev/null
  rm -rf --one-file-system "$temporary_directory"
}
trap release_resources EXIT
export LANG=C.UTF-8
