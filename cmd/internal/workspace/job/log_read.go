package job

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"fr/devc"
)

const (
	followPoll = 100 * time.Millisecond
	// pollsPerCheck is how often a follower reads the log before it asks again whether the job runs, which can take calls of the engine.
	pollsPerCheck = 20
)

// PrintLog prints the job's output, and returns the job as it is afterwards.
func (j Job) PrintLog(ctx context.Context, options devc.LogOptions, out io.Writer) (Job, error) {
	log := j.workspace.Project.Log
	reader := logReader{folder: folderOf(j.workspace, j.Name), id: j.ID}
	text, skipped, err := reader.read()
	if options.Tail != nil {
		tail := lastLines(text, *options.Tail)
		text, skipped = tail, skipped && len(tail) == len(text)
	}
	for poll := 1; err == nil; poll++ {
		if skipped {
			log.Noticef("earlier output was dropped: a job keeps at most %d MiB", keptParts*partSize>>20)
		}
		if _, err := out.Write(text); err != nil || !options.Follow || !j.Running {
			return j, err
		}
		select {
		case <-ctx.Done():
			return j, context.Cause(ctx)
		case <-time.After(followPoll):
		}
		if j, err = j.refresh(ctx, poll%pollsPerCheck == 0); err == nil {
			text, skipped, err = reader.read()
		}
	}
	return j, fmt.Errorf("read the log of the job %s: %w", j.Name, err)
}

// refresh returns the run as it is now. Only if thorough is set does it notice the end of one whose keeper was killed.
func (j Job) refresh(ctx context.Context, thorough bool) (Job, error) {
	now := j
	var err error
	if thorough {
		now, err = load(ctx, j.workspace, j.Name)
	} else {
		now.Record, err = folderOf(j.workspace, j.Name).read()
		now.Running = now.EndedAt.IsZero()
	}
	if errors.Is(err, fs.ErrNotExist) || (err == nil && now.ID != j.ID) { // the workspace was removed, or the name has a new run
		j.Running = false
		return j, nil
	}
	return now, err
}

func lastLines(text []byte, count int) []byte {
	lines := slices.Collect(bytes.Lines(text))
	return bytes.Join(lines[max(0, len(lines)-count):], nil)
}

// logReader reads a log that may be growing.
type logReader struct {
	folder folder
	id     string
	// number and offset say how far it has read.
	number int
	offset int64
}

// read returns what was written since the last call. skipped means that some of that has been deleted.
func (r *logReader) read() (text []byte, skipped bool, err error) {
	numbers, err := r.parts() // a part that has a successor in this list is complete
	for _, number := range numbers {
		if number < r.number {
			continue
		} else if number > r.number {
			skipped = skipped || !slices.Contains(numbers, r.number)
			r.number, r.offset = number, 0
		}
		more, err := readFrom(r.folder.part(r.id, number), r.offset)
		if errors.Is(err, fs.ErrNotExist) {
			skipped = true
		} else if err != nil {
			return nil, false, err
		}
		text, r.offset = append(text, more...), r.offset+int64(len(more))
	}
	return text, skipped, err
}

// parts returns the numbers of the log's files, in order.
func (r *logReader) parts() (numbers []int, _ error) {
	entries, err := os.ReadDir(string(r.folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		rest, isOwn := strings.CutPrefix(entry.Name(), r.id+".")
		number, err := strconv.Atoi(strings.TrimSuffix(rest, ".log"))
		if isOwn && err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

func readFrom(path string, offset int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, offset, partSize))
}
