package bindings

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/klauspost/compress/zstd"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

// thousandNames have 48 characters, and nothing in common.
func thousandNames() (names []string) {
	for i := range 1000 {
		sum := sha256.Sum256(fmt.Append(nil, i))
		names = append(names, fmt.Sprintf("%x", sum[:24]))
	}
	slices.Sort(names)
	return names
}

func TestTheAnnotationsOfAThousandClustersFit(t *testing.T) {
	names := thousandNames()
	counts := map[string]int32{}
	want := Record{Sent: names, Causes: map[string]departure.Cause{}, Unhealthy: map[string]time.Time{}, Displaced: map[string]*Displacement{}}
	var shares []string
	for i, name := range names {
		counts[name] = int32(i)
		shares = append(shares, fmt.Sprintf("%s=%d", name, i))
		want.Causes[name] = departure.PlacementDropped
		want.Unhealthy[name] = time.Date(2027, 1, 1, 0, 0, i, 0, time.UTC)
		want.Displaced[name] = &Displacement{Replicas: int32(i), Tainted: true}
	}
	want.Move, want.FullShares, want.Counts, want.OverriddenCounts = &placement.Move{Counts: counts}, counts, counts, counts
	want.Assigned.Shares, want.Volumes.Places = counts, []map[string]int32{counts}

	b := &Binding{}
	b.Annotations = map[string]string{
		RecordAnnotation: want.String(), SharesAnnotation: JoinShares(shares), DepartingAnnotation: strings.Join(names, ","),
		workv1alpha2.AppliedPlacementAnnotation: `{"clusterAffinity":{"clusterNames":["` + strings.Join(names, `","`) + `"]}}`,
	}
	if err := apivalidation.ValidateAnnotationsSize(b.Annotations); err != nil {
		t.Error(err)
	}
	t.Logf("the record has %d bytes", len(b.Annotations[RecordAnnotation]))
	got, err := ReadRecord(b)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
		t.Errorf("it is read back with the error %v, and as %.500s", err, diff)
	}
	if got.String() != b.Annotations[RecordAnnotation] {
		t.Error("the same record is written differently")
	}
}

func TestTheRecordOfAThousandClustersAtRestStaysReadable(t *testing.T) {
	if text := (Record{Sent: thousandNames()}).String(); !strings.HasPrefix(text, `{"version":2,"sent":[`) {
		t.Errorf("it is stored as %.40s", text)
	}
}

func TestADamagedCompressedRecordIsNotTakenForEmpty(t *testing.T) {
	names := thousandNames()
	whole := Record{Sent: names, Released: names}.String()
	for name, text := range map[string]string{"empty": compressedPrefix, "no Base64": compressedPrefix + "?", "cut": whole[:len(compressedPrefix)+400]} {
		b := &Binding{}
		b.Annotations = map[string]string{RecordAnnotation: text}
		mayHave, err := MayHaveCopy(b, names[0])
		if _, unreadable := errors.AsType[*record.Error](err); !unreadable || !mayHave {
			t.Errorf("%s: a cluster may have a copy: %t, with the error %v", name, mayHave, err)
		}
	}
}

func TestAFewBytesCannotStandForAHugeRecord(t *testing.T) {
	// The encoder states the size of a frame that it is given whole, and not of one that is streamed.
	for _, streamed := range []bool{false, true} {
		text := []byte(`{"version":2,"volumes":{"places":[{}` + strings.Repeat(",{}", 1<<20) + `]}}`)
		var frame bytes.Buffer
		encoder, err := zstd.NewWriter(&frame, zstd.WithWindowSize(1<<20))
		if err != nil {
			t.Fatal(err)
		}
		if streamed {
			_, err = encoder.Write(text)
			err = errors.Join(err, encoder.Close())
		} else {
			_, err = frame.Write(encoder.EncodeAll(text, nil))
		}
		if err != nil {
			t.Fatal(err)
		}
		b := &Binding{}
		b.Annotations = map[string]string{RecordAnnotation: compressedPrefix + base64.StdEncoding.EncodeToString(frame.Bytes())}
		if _, err := ReadRecord(b); !errors.Is(err, zstd.ErrDecoderSizeExceeded) {
			t.Errorf("%d bytes that stand for %d are read with the error %v", frame.Len(), len(text), err)
		}
	}
}

func TestNoRecordIsStoredThatCannotBeRead(t *testing.T) {
	longest := strings.Repeat("x", longestRecord)
	if got, err := decompress(compressIfOver(longestPlainRecord, longest)); err != nil || got != longest {
		t.Errorf("the longest record is read back as %d bytes, with the error %v", len(got), err)
	}
	if apivalidation.ValidateAnnotationsSize(map[string]string{RecordAnnotation: compressIfOver(longestPlainRecord, longest+"x")}) == nil {
		t.Error("the API server would store a longer one")
	}
}

func TestManySharesAreCutAndStillShowAChange(t *testing.T) {
	shares := thousandNames()
	if got := JoinShares(shares[:mostShares]); got != strings.Join(shares[:mostShares], ",") {
		t.Errorf("%d shares are cut to %q", mostShares, got)
	}
	before := JoinShares(shares)
	shares[999] += "=2"
	if after := JoinShares(shares); after == before || len(after) > 1024 || !strings.Contains(after, " and 990 more") {
		t.Errorf("a change of the last share turns %q into %q", before, after)
	}
}
