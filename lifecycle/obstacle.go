package lifecycle

import "strings"

// Obstacle is state that a restart would lose, and so a reason not to park. All are listed in awake.go. The zero Obstacle is none.
type Obstacle struct{ words, subject string }

// About names the flag, server or setting that the obstacle is about.
func (o Obstacle) About(subject string) Obstacle { return Obstacle{o.words, strings.Clone(subject)} }

// When returns o if the condition holds, and no obstacle otherwise.
func (o Obstacle) When(condition bool) Obstacle {
	if condition {
		return o
	}
	return Obstacle{}
}

// Exists is false of the zero Obstacle.
func (o Obstacle) Exists() bool { return o.words != "" }

// Is compares two obstacles, whatever they are about.
func (o Obstacle) Is(other Obstacle) bool { return o.words == other.words }

// String gives the obstacle in plain words.
func (o Obstacle) String() string { return strings.Replace(o.words, "%s", o.subject, 1) }
