package api

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestABodyThatExpectsToContinueIsReadEvenIfItIsRefused(t *testing.T) {
	body := strings.NewReader(strings.Repeat("x", 1<<20))
	request, answer := httptest.NewRequest(http.MethodPost, "/", body), httptest.NewRecorder()
	request.Header.Set("Expect", "100-continue")
	Forward(answer, request, func(out *http.Request) (*http.Response, error) {
		if out.Header.Get("Expect") != "" {
			t.Error("the expectation was passed on")
		}
		return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, out.Body.Close()
	})
	if answer.Code != http.StatusForbidden || body.Len() > 0 {
		t.Errorf("the code is %d, and %d bytes are unread", answer.Code, body.Len())
	}
}
