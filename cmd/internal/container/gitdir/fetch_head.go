package gitdir

import "context"

// ShowFetchHead gives the container the result of a fetch that ran on the host in its place. A sync leaves that file alone, since each
// side has fetches of its own.
func (f Folder) ShowFetchHead(ctx context.Context) error {
	const name = "FETCH_HEAD"
	if !f.isActive() {
		return nil
	}
	return f.withRun(ctx, func(r *run) error {
		if r.host == nil {
			return nil
		}
		fetched, err := readFile(r.host, name)
		if err != nil {
			return err
		} else if err := r.supplyFetched(ctx, fetched.Data); err != nil {
			return err
		}
		return r.inside.Write(r.own(name), fetched)
	})
}
