package doctor

import "time"

const timeout = 20 * time.Second

// Result is how a check went.
type Result int

const (
	Passed Result = iota
	Note          // the user may want to act, but the installation is sound
	Failed
)

// Check is one finding, with what to do about it unless it passed.
type Check struct {
	Result                   Result
	Subject, Finding, Remedy string
}

func passed(subject, finding string) Check { return Check{Passed, subject, finding, ""} }

func failed(subject, finding, remedy string) Check { return Check{Failed, subject, finding, remedy} }
