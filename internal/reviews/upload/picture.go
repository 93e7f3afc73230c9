package upload

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math"

	"github.com/bep/imagemeta"
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/webp" // registers the format

	"snapup/internal/platform/fault"
)

const (
	// The more memory a format takes for each pixel, the fewer it may have.
	maxPhotoPixels       = 52_000_000 // a plain JPEG, or all frames of a GIF together
	maxOtherPixels       = 26_000_000
	maxProgressivePixels = 17_000_000

	maxStoredPixels = 4_000_000
	maxFrames       = 1000
	jpegQuality     = 85
)

var errNotAPicture = fault.Field("file", "必须是完整的 JPEG、PNG、GIF 或 WebP 图片", "must be a whole JPEG, PNG, GIF or WebP picture")

// picture is an upload of which only the header has been read.
type picture struct {
	file              io.ReadSeeker
	format            string
	size              image.Point
	pixels, maxPixels int64
}

// inspect goes by content alone, and refuses a picture too large before any memory is spent on it.
func inspect(file io.ReadSeeker) (picture, error) {
	size, format, err := image.DecodeConfig(file)
	if err != nil || size.Width < 1 || size.Height < 1 {
		return picture{}, errNotAPicture
	}
	p := picture{file, format, image.Pt(size.Width, size.Height), int64(size.Width) * int64(size.Height), maxOtherPixels}
	switch {
	case format != "jpeg":
	case !isSequentialJPEG(file):
		p.maxPixels = maxProgressivePixels
	case size.ColorModel == color.YCbCrModel || size.ColorModel == color.GrayModel:
		p.maxPixels = maxPhotoPixels
	}
	if p.pixels > p.maxPixels {
		return p, fault.Field("file", "图片为 %d×%d，这种格式最多 %d 像素", "is %d×%d; the limit for its format is %d pixels", size.Width, size.Height, p.maxPixels)
	}
	return p, nil
}

// isSequentialJPEG walks the segments up to the frame header, which image/jpeg reads but does not report.
// Whatever is irregular on the way counts as progressive.
func isSequentialJPEG(file io.ReadSeeker) bool {
	const startOfImageBytes = 2
	_, err := file.Seek(startOfImageBytes, io.SeekStart)
	for segments := bufio.NewReader(file); err == nil; {
		var segment struct{ Marker, Length uint16 }
		if binary.Read(segments, binary.BigEndian, &segment) != nil {
			return false
		}
		switch marker := segment.Marker; {
		case marker == 0xffc0 || marker == 0xffc1:
			return true
		case marker == 0xffc4 || marker == 0xffdb || marker == 0xffdd || marker == 0xfffe || marker&0xfff0 == 0xffe0: // tables and metadata
			_, err = segments.Discard(int(segment.Length) - 2)
		default:
			return false
		}
	}
	return false
}

// redraw encodes a new file from the pixels alone, so that nothing else in the upload survives.
func (p picture) redraw(ctx context.Context) (content []byte, extension string, err error) {
	orientation := p.orientation()
	if _, err := p.file.Seek(0, io.SeekStart); err != nil {
		return nil, "", err
	}
	var out bytes.Buffer
	if p.format == "gif" {
		err = p.redrawFrames(&out)
		return out.Bytes(), "gif", err
	}
	decoded, _, err := image.Decode(readerUntil{ctx, p.file})
	if err != nil {
		return nil, "", errNotAPicture
	}
	upright := turnAndShrink(decoded, orientation)
	if solid, known := upright.(interface{ Opaque() bool }); p.format != "png" && known && solid.Opaque() {
		err = jpeg.Encode(&out, upright, &jpeg.Options{Quality: jpegQuality})
		return out.Bytes(), "jpg", err
	}
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, upright)
	return out.Bytes(), "png", err
}

func (p picture) redrawFrames(out io.Writer) error {
	content, err := io.ReadAll(p.file)
	if err != nil {
		return err
	}
	if frames, pixels := p.countFrames(content); frames > maxFrames+1 || pixels > maxPhotoPixels {
		return fault.Field("file", "动图最多 %d 帧，合计 %d 像素", "may have at most %d frames, and %d pixels in all", maxFrames, maxPhotoPixels)
	}
	animation, err := gif.DecodeAll(bytes.NewReader(content))
	if err != nil {
		return errNotAPicture
	}
	return gif.EncodeAll(out, animation)
}

// countFrames bounds what a GIF decodes to, since the decoder has no limit of its own. It counts one whole frame for the first,
// and every run of bytes that could start a later one: a block's end, a separator and a rectangle within the picture.
func (p picture) countFrames(content []byte) (frames int, pixels int64) {
	frames, pixels = 1, p.pixels
	for {
		_, rest, found := bytes.Cut(content, []byte{0x00, 0x2c})
		if !found || len(rest) < 8 {
			return frames, pixels
		}
		number := func(i int) int { return int(binary.LittleEndian.Uint16(rest[2*i:])) }
		if left, top, width, height := number(0), number(1), number(2), number(3); left+width <= p.size.X && top+height <= p.size.Y {
			frames, pixels = frames+1, pixels+int64(width)*int64(height)
		}
		content = rest
	}
}

var exifFormats = map[string]imagemeta.ImageFormat{"jpeg": imagemeta.JPEG, "png": imagemeta.PNG, "webp": imagemeta.WebP, "gif": imagemeta.GIF}

// orientation returns the EXIF tag of that name. Broken EXIF counts as none, as it does in browsers.
func (p picture) orientation() (value uint16) {
	_, _ = p.file.Seek(0, io.SeekStart)
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: p.file, ImageFormat: exifFormats[p.format], Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Namespace == "IFD0" && tag.Tag == "Orientation" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			value, _ = tag.Value.(uint16)
			return imagemeta.ErrStopWalking
		},
	})
	return value
}

// turns map a point of the unit square, as stored, to where it is seen, for each orientation but the plain one.
var turns = map[uint16]f64.Aff3{
	2: {-1, 0, 1, 0, 1, 0}, 3: {-1, 0, 1, 0, -1, 1}, 4: {1, 0, 0, 0, -1, 1},
	5: {0, 1, 0, 1, 0, 0}, 6: {0, -1, 1, 1, 0, 0}, 7: {0, -1, 1, -1, 0, 1}, 8: {0, 1, 0, -1, 0, 1},
}

func turnAndShrink(source image.Image, orientation uint16) image.Image {
	width, height := float64(source.Bounds().Dx()), float64(source.Bounds().Dy())
	scale := min(1, math.Sqrt(maxStoredPixels/(width*height)))
	turn, turned := turns[orientation]
	if !turned {
		if scale == 1 {
			return source
		}
		turn = f64.Aff3{1, 0, 0, 0, 1, 0}
	}
	newWidth, newHeight := max(1, math.Floor(width*scale)), max(1, math.Floor(height*scale))
	if sideways := turn[0] == 0; sideways {
		newWidth, newHeight = newHeight, newWidth
	}
	target := image.NewRGBA(image.Rect(0, 0, int(newWidth), int(newHeight)))
	draw.ApproxBiLinear.Transform(target, f64.Aff3{
		turn[0] * newWidth / width, turn[1] * newWidth / height, turn[2] * newWidth,
		turn[3] * newHeight / width, turn[4] * newHeight / height, turn[5] * newHeight,
	}, source, source.Bounds(), draw.Src, nil)
	return target
}

// readerUntil stops a decoder once its request has ended.
type readerUntil struct {
	ctx context.Context
	io.Reader
}

func (r readerUntil) Read(buffer []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(buffer)
}
