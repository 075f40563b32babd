package text

// File is a text and the name that it goes by.
type File struct{ Name, Text string }

// Share cuts files to fit total, and passes what a short file leaves to the rest.
func Share(files []File, total int) []File {
	each := total
	for ; each > 256; each -= each / 8 {
		used := 0
		for _, f := range files {
			used += min(len(f.Text), each)
		}
		if used <= total {
			break
		}
	}
	shared := make([]File, len(files))
	for i, f := range files {
		shared[i] = File{f.Name, Head(f.Text, each)}
	}
	return shared
}
