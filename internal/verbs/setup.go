package verbs

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"claude-leash/internal/editor"
	"claude-leash/internal/setup"
	"claude-leash/internal/text"
)

const wrapperEffects = `
With a wrapper, the Claude Code extension:
  - skips its "still open somewhere else" check; the leash's lock does that job
  - starts chats in Manual mode, ignoring permissions.defaultMode, unless
    claudeCode.initialPermissionMode or a mode that you picked earlier applies
  - does not restore plan mode when it resumes a chat
  - cannot start if the wrapper is missing: run "claude-leash setup --undo"
    before you remove the leash
`

func runSetup(args []string) error {
	var options setup.Options
	flags := flag.NewFlagSet("setup", flag.ContinueOnError)
	undo := flags.Bool("undo", false, "take back what setup did")
	flags.BoolVar(&options.DryRun, "dry-run", false, "say what would change, and change nothing")
	if _, err := parse(flags, args, 0); err != nil {
		return err
	}
	places, err := setup.Locate()
	if err != nil {
		return err
	}
	if options.Leash, err = setup.LeashPath(); err != nil {
		return err
	}
	if *undo {
		return undoSetup(places, options)
	}
	return applySetup(places, options)
}

func applySetup(places setup.Places, options setup.Options) error {
	mode := places.UserMode()
	preview, err := places.Apply(setup.Options{Leash: options.Leash, Mode: mode, DryRun: true})
	if err != nil {
		return err
	}
	losesMode := editsSetting(preview, editor.PermissionModeKey)
	asks := losesMode && mode.Keepable() && !options.DryRun &&
		term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
	if asks && wantsToKeepMode(mode) {
		options.Mode = mode
	}
	steps, err := places.Apply(options)
	if err != nil {
		return err
	}

	if len(places.Editors()) == 0 {
		fmt.Println("Found no editor. If you use one here, start it once and run setup again.")
	}
	failure := printSetupSteps(steps, options)
	if editsSetting(steps, editor.WrapperKey) {
		fmt.Print(wrapperEffects)
		if losesMode && !asks {
			printModeAdvice(mode)
		}
		if !options.DryRun {
			fmt.Println("\nReload each editor window to put its open chats on the leash.")
		}
		if !setup.FirstOnPath(options.Leash) {
			fmt.Printf("\n%s is not on your PATH.\nIf you move it, run setup again.\n", text.Printable(options.Leash))
		}
	}
	if link := steps[len(steps)-1]; link.Outcome != setup.Failed && !setup.FirstOnPath(link.Path) {
		fmt.Printf("\nTo leash claude in the shell, end your ~/.bashrc or ~/.zshrc with:\n  export PATH=%s:\"$PATH\"\n",
			text.ShellWord(places.LinkFolder()))
	}
	return failure
}

func undoSetup(places setup.Places, options setup.Options) error {
	steps, err := places.Undo(options)
	failure := printSetupSteps(steps, options)
	if err != nil {
		return err
	}
	if len(steps) == 0 {
		fmt.Println("Nothing to undo.")
	} else if slices.Contains(strings.Split(os.Getenv("PATH"), ":"), places.LinkFolder()) {
		fmt.Printf("\nYou can take %s off your PATH.\n", text.Printable(places.LinkFolder()))
	}
	return failure
}

func editsSetting(steps []setup.Step, key editor.Key) bool {
	return slices.ContainsFunc(steps, func(step setup.Step) bool {
		return slices.ContainsFunc(step.Edits, func(edit editor.Edit) bool { return edit.Key == key })
	})
}

func wantsToKeepMode(mode setup.PermissionMode) bool {
	fmt.Printf("Your permissions.defaultMode is %s. With a wrapper, the extension ignores\n"+
		"it and starts chats in Manual mode, unless %s is set.\n"+
		"Keep %[1]s by setting that too? [y/N] ", mode, editor.PermissionModeKey)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	fmt.Println()
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}

func printModeAdvice(mode setup.PermissionMode) {
	fmt.Printf("\nYour permissions.defaultMode is %s. ", text.Printable(string(mode)))
	if mode.Keepable() {
		fmt.Printf("To keep it, add to the editor's settings:\n  %q: %q\n", editor.PermissionModeKey, mode)
	} else {
		fmt.Println("To keep it, pick it in the chat panel.")
	}
}

// printSetupSteps returns errReported if a step failed.
func printSetupSteps(steps []setup.Step, options setup.Options) (failure error) {
	say := func(did, would, what string) {
		if options.DryRun {
			did = "would " + would
		}
		fmt.Printf("  %s %s\n", did, text.Printable(what))
	}
	for _, step := range steps {
		if step.Outcome == setup.Failed {
			fmt.Fprintf(os.Stderr, "claude-leash: %s left as it is: %s\n", text.Printable(step.Name), text.Printable(step.Err.Error()))
			failure = errReported
			continue
		}
		fmt.Printf("%s: %s\n", text.Printable(step.Name), text.Printable(step.Path))
		switch step.Outcome {
		case setup.AlreadySet:
			fmt.Println("  already set up")
		case setup.Edited:
			for _, edit := range step.Edits {
				say("set", "set", string(edit.Key)+" to "+edit.Value)
			}
		case setup.Linked:
			say("linked", "link", "to "+options.Leash)
		case setup.Reverted:
			for _, edit := range step.Edits {
				if edit.Replaced == "" {
					say("removed", "remove", string(edit.Key))
				} else {
					say("reset", "reset", string(edit.Key)+" to "+edit.Replaced)
				}
			}
		case setup.Deleted:
			say("deleted", "delete", "it, as setup had made it")
		case setup.AlreadyGone:
			fmt.Println("  what setup added is already gone")
		case setup.SetByUser:
			fmt.Printf("  %s is the leash, but setup did not set it;\n  remove it before you remove the leash\n", step.Key)
		}
	}
	return failure
}
