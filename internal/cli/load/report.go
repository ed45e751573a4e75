package load

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
)

// Report is what the bots have met. docs/load.md describes its JSON.
type Report struct {
	Seconds     float64 `json:"seconds"`
	Interrupted bool    `json:"interrupted"`
	Bots        int     `json:"bots"`
	// Playing is how many bots are in a world now.
	Playing int64 `json:"-"`
	// Inputs counts those sent, and Input those acknowledged.
	Inputs   int64              `json:"inputs_sent"`
	Join     Latency            `json:"join"`
	Input    Latency            `json:"input"`
	Commands map[string]Latency `json:"commands"`
	Sent     Traffic            `json:"sent"`
	Received Traffic            `json:"received"`
	// Errors has the most frequent first.
	Errors []Failure `json:"errors"`
}

// Latency describes the attempts that succeeded.
type Latency struct {
	Count int64   `json:"count"`
	P50   float64 `json:"p50_ms"`
	P90   float64 `json:"p90_ms"`
	P99   float64 `json:"p99_ms"`
	Max   float64 `json:"max_ms"`
}

// Traffic counts frames, without the transport's overhead.
type Traffic struct {
	Frames int64 `json:"frames"`
	Bytes  int64 `json:"bytes"`
}

// Failure counts the errors with one code in one stage: "join", "connection" or
// a command's name.
type Failure struct {
	Stage string `json:"stage"`
	Code  string `json:"code"`
	Count int64  `json:"count"`
	// Example is the first one's message.
	Example string `json:"example"`
}

// WriteText writes the report as tables.
func (r Report) WriteText(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	ending := "ended"
	if r.Interrupted {
		ending = "was interrupted"
	}
	fmt.Fprintf(w, "%d of %d bots joined, and sent %d inputs. The run %s after %.1f s.\n", r.Join.Count, r.Bots, r.Inputs, ending, r.Seconds)

	fmt.Fprintln(w, "\nLatency (ms)\tcount\tp50\tp90\tp99\tmax")
	r.Join.writeRow(w, "join")
	r.Input.writeRow(w, "input to ack")
	for _, name := range slices.Sorted(maps.Keys(r.Commands)) {
		r.Commands[name].writeRow(w, name)
	}

	fmt.Fprintln(w, "\nTraffic\tframes\tbytes\tframes/s\tbytes/s\tbytes/frame")
	r.Received.writeRow(w, "received", r.Seconds)
	r.Sent.writeRow(w, "sent", r.Seconds)

	if len(r.Errors) == 0 {
		fmt.Fprintln(w, "\nNo errors.")
	} else {
		fmt.Fprintln(w, "\nErrors\tcode\tcount\tfirst message")
	}
	for _, f := range r.Errors {
		code := fmt.Sprintf("%q", f.Code) // The server's text must not drive the terminal.
		fmt.Fprintf(w, "%s\t%s\t%d\t%q\n", f.Stage, code[1:len(code)-1], f.Count, f.Example)
	}
	return w.Flush()
}

func (l Latency) writeRow(w io.Writer, name string) {
	if l.Count == 0 {
		fmt.Fprintf(w, "%s\t0\t-\t-\t-\t-\n", name)
		return
	}
	fmt.Fprintf(w, "%s\t%d\t%.1f\t%.1f\t%.1f\t%.1f\n", name, l.Count, l.P50, l.P90, l.P99, l.Max)
}

func (t Traffic) writeRow(w io.Writer, name string, seconds float64) {
	frames, bytes := float64(t.Frames), float64(t.Bytes)
	seconds = max(seconds, 0.001)
	fmt.Fprintf(w, "%s\t%d\t%d\t%.0f\t%.0f\t%.0f\n", name, t.Frames, t.Bytes, frames/seconds, bytes/seconds, bytes/max(1, frames))
}

// ProgressTo returns an [Options.Progress] that writes one line each time, with
// the rates since the line before.
func ProgressTo(w io.Writer) func(Report) {
	var last Report
	return func(r Report) {
		var calls, failures int64
		for _, latency := range r.Commands {
			calls += latency.Count
		}
		for _, failure := range r.Errors {
			failures += failure.Count
		}
		seconds := max(r.Seconds-last.Seconds, 0.001)
		fmt.Fprintf(w, "%4.0fs  bots %d/%d  in %.0f frames/s %.1f kB/s  acks %d p99 %.1f ms  commands %d  errors %d\n",
			r.Seconds, r.Playing, r.Bots,
			float64(r.Received.Frames-last.Received.Frames)/seconds, float64(r.Received.Bytes-last.Received.Bytes)/seconds/1000,
			r.Input.Count, r.Input.P99, calls, failures)
		last = r
	}
}
