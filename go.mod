module snapup

go 1.26.0
