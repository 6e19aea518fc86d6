#compdef claude-leash

local leash=$words[1]

_claude_leash_pids() {
  local expl
  local -a pids=($($leash ps --json 2>/dev/null | grep -Eo '"pid": ?[0-9]+' | grep -Eo '[0-9]+'))
  _wanted sessions expl session compadd -a pids
}

if (( CURRENT == 2 )); then
  local -a verbs=(
    'ps:list every claude, and why it is alive'
    'stop:end sessions'
    'sweep:find abandoned processes'
    'log:show what ended, and why'
    'config:show the settings in force'
    'setup:point the editors and the shell at the leash'
    'doctor:check the installation'
    'version:show what was built'
    'help:show the verbs'
  )
  _describe verb verbs || _files
  return
fi

shift words
(( CURRENT-- ))
case $words[1] in
  ps) _arguments '--json[print JSON]' '--tree[show each process]' ;;
  stop) _arguments '(*)--idle[stop every leashed session that is not at work]' '(--idle)*:session:_claude_leash_pids' ;;
  sweep) _arguments '--yes[kill what is found]' '--json[print JSON]' ;;
  log) _arguments '--json[print JSON]' '::session:_claude_leash_pids' ;;
  setup) _arguments '--undo[take back what setup did]' '--dry-run[change nothing]' ;;
  config | doctor | version | help) _message 'no arguments' ;;
  --) shift words; (( CURRENT-- )); _normal ;;
  *) _default ;;
esac
