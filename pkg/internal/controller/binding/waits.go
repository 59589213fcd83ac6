package binding

import "github.com/tideway-io/tideway/pkg/internal/model"

// because is the zero Wait for no text.
func because(text string) model.Wait {
	if text == "" {
		return model.Wait{}
	}
	return model.Wait{Reason: "Binding", Message: text}
}

func remarks(text string) model.Waits {
	if text == "" {
		return nil
	}
	return model.Waits{because(text)}
}
