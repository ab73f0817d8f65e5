module fr

go 1.26.0
