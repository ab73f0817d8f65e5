package forgebed

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
)

// gitlabREST answers the one REST call that fr makes: opening an MR from a fork.
func gitlabREST(store *store) http.Handler {
	project := func(id string) string {
		return store.findPath(func(path string) bool { return fmt.Sprint(gitlabID(path)) == id })
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/v4/projects/{id}/merge_requests", func(w http.ResponseWriter, r *http.Request) {
		var in struct {
			Title, Description string
			SourceBranch       string      `json:"source_branch"`
			TargetBranch       string      `json:"target_branch"`
			TargetProjectID    json.Number `json:"target_project_id"`
		}
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&in); err != nil {
			replyJSON(w, http.StatusBadRequest, fields{"error": err.Error()})
			return
		}
		source, target := project(r.PathValue("id")), project(cmp.Or(in.TargetProjectID.String(), r.PathValue("id")))
		if source == "" || target == "" {
			replyJSON(w, http.StatusNotFound, fields{"message": "404 Project Not Found"})
			return
		}
		creation := gitlabCreation{
			SourceBranch: in.SourceBranch, TargetBranch: in.TargetBranch, Title: in.Title, Description: in.Description,
		}
		pr, err := store.add(target, source, creation.pr())
		if err != nil {
			replyJSON(w, http.StatusConflict, fields{"message": []string{err.Error()}})
			return
		}
		mr := caller{host: r.Host}.gitlabMR(pr)
		replyJSON(w, http.StatusCreated, fields{
			"iid": pr.number, "state": mr.State, "web_url": mr.WebURL, "sha": mr.DiffHeadSha, "target_branch": mr.TargetBranch,
			"created_at": mr.CreatedAt,
		})
	})
	return mux
}

func replyJSON(w http.ResponseWriter, status int, body fields) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
