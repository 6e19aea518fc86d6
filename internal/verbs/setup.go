package verbs

import "errors"

func runSetup([]string) error { return errors.New("setup is not built yet") }
