package forge

import "time"

// WithDeadline returns the forge with another deadline for each of its calls.
func WithDeadline(f Forge, deadline time.Duration) Forge {
	c := common(f)
	c.queryTimeout, c.createTimeout = deadline, deadline
	return c
}
