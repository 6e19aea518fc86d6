// Package supervisor runs claude under two processes. The front is the one that the host sees. The guardian below it
// runs claude, feeds events to lifecycle and carries out its actions. Each tears down if the other dies.
//
// Claude inherits what it would without the leash, except for these, most of which the Go runtime causes:
//
//   - Of two variables with one name, only the first is passed on. GODEBUG and GOGC act on the leash too.
//   - A closed stdin, stdout or stderr becomes /dev/null.
//   - An ignored SIGHUP, SIGINT, SIGTSTP, SIGTTIN, SIGTTOU or SIGCONT stays ignored. Other signals get their default action.
//   - In a terminal's foreground SIGTTIN and SIGTTOU are not ignored either, because claude asks for the terminal by stopping.
//   - A blocked SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGCHLD, SIGURG, SIGPROF or fault signal is unblocked.
//   - SIGURG, SIGPROF, SIGPWR, SIGSTKFLT and real-time signals are not passed on.
//   - The leash dies of claude's signal without a core, which would overwrite claude's. As PID 1 it exits with 128 + N.
package supervisor
