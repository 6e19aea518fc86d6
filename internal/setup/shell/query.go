package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	queryTimeout = 20 * time.Second
	// separator sets each answer apart from whatever the start-up files print.
	separator = "--claude-leash--"
)

// query starts a shell, and returns what each command printed. env overrides this process's environment.
func query(program string, flags, env []string, commands ...string) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
	defer cancel()
	const mark = "printf '%s\\n' " + separator + "\n"
	script := mark + strings.Join(commands, "\n"+mark) + "\n" + mark
	shell := exec.CommandContext(ctx, program, slices.Concat(flags, []string{"-c", script})...)
	shell.Env = append(os.Environ(), env...)
	// Without a session of its own, an interactive shell would take over the caller's terminal.
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	shell.WaitDelay = time.Second // a daemon that a start-up file launches may keep the pipe open
	output, err := shell.Output()

	parts := strings.Split(string(output), separator+"\n")
	switch {
	case len(parts) == len(commands)+2:
		answers := parts[1 : len(parts)-1]
		for i := range answers {
			answers[i] = strings.TrimSuffix(answers[i], "\n")
		}
		return answers, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("its start-up files took more than %v", queryTimeout)
	case shell.Process == nil:
		return nil, err
	}
	return nil, errors.New("its start-up files exit, or exec another program")
}
