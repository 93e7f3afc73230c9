package blog_test

import (
	"strings"
	"testing"

	"snapup/internal/account"
	"snapup/internal/platform/fault"
	"snapup/internal/reviews/blog"
	"snapup/internal/testing/apptest"
)

func (s site) comment(who apptest.Person, postID, answerID int64) int64 {
	return apptest.Data[int64](s.api.Call(who, "POST /blog-comments",
		blog.CommentDraft{BlogID: postID, AnswerID: answerID, Content: "a < b 🍜"}))
}

func TestThreads(t *testing.T) {
	s := newSite(t)
	post, guest := s.publish("t", "c"), s.Person(account.Shopper)
	opener := s.comment(guest, post, 0)
	replies := []int64{s.comment(s.author, post, opener)}
	for range 11 {
		replies = append(replies, s.comment(guest, post, replies[0]))
	}
	lone, hidden := s.comment(guest, post, 0), s.comment(guest, post, 0)
	s.Exec(`UPDATE tb_blog_comments SET status = 2 WHERE id = ?`, hidden)

	threads := apptest.Data[[]blog.Thread](s.call(apptest.Nobody, "GET /blog-comments/of/blog/%d", post))
	expect(t, "threads", []int64{int64(len(threads)), threads[0].ID, threads[1].ID}, []int64{2, lone, opener})
	expect(t, "a thread without replies", threads[0].Replies, []blog.Comment{})
	expect(t, "replies", []int{threads[1].ReplyCount, len(threads[1].Replies)}, []int{12, 3})
	second := threads[1].Replies[1]
	expect(t, "a reply to a reply", []any{second.ID, second.ParentID, second.AnswerName, second.Content},
		[]any{replies[1], opener, s.read(guest, post).Name, "a < b 🍜"})
	expect(t, "first page", idsIn(s.call(guest, "GET /blog-comments/%d/replies", opener)), replies[:10])
	expect(t, "second page", idsIn(s.call(guest, "GET /blog-comments/%d/replies?current=2", opener)), replies[10:])
	expect(t, "count", s.read(guest, post).Comments, 15)

	s.call(guest, "DELETE /blog-comments/%d", replies[0]).Refused(fault.Forbidden)
	s.call(guest, "DELETE /blog-comments/%d", replies[1]).OK()
	expect(t, "count without a reply", s.read(guest, post).Comments, 14)
	s.call(s.author, "DELETE /blog-comments/%d", opener).OK()
	expect(t, "count without the thread", s.read(guest, post).Comments, 2)
	s.call(guest, "GET /blog-comments/%d/replies", opener).Refused(fault.NotFound)
}

func TestBadCommentsChangeNothing(t *testing.T) {
	s := newSite(t)
	post, elsewhere := s.publish("t", "c"), s.comment(s.author, s.publish("t", "c"), 0)
	send := func(draft blog.CommentDraft) apptest.Answer {
		return s.api.Call(s.author, "POST /blog-comments", draft)
	}
	send(blog.CommentDraft{Content: "c"}).Refused(fault.Invalid, "blogId")
	send(blog.CommentDraft{BlogID: post, Content: strings.Repeat("c", 256)}).Refused(fault.Invalid, "content")
	send(blog.CommentDraft{BlogID: post, Content: "c", AnswerID: elsewhere}).Refused(fault.Invalid, "answerId")
	send(blog.CommentDraft{BlogID: post, Content: "c", AnswerID: 404}).Refused(fault.NotFound, "comment")
	send(blog.CommentDraft{BlogID: 404, Content: "c"}).Refused(fault.NotFound, "post")
	expect(t, "comments", s.Number(`SELECT COUNT(*) FROM tb_blog_comments`), 1)
}
