package forgebed

import "time"

// patience is far above any real wait, so that a busy machine fails no test.
const patience = time.Minute

// retry repeats try while it fails in a way that may pass.
func retry(try func() (passing bool, err error)) error {
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if passing, err := try(); err == nil || !passing || time.Since(start) > patience {
			return err
		}
	}
}
