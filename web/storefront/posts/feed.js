import { get } from '../../shared/api.js';
import { serverNow } from '../../shared/clock.js';
import { tabLinks } from '../../shared/controls.js';
import { html } from '../../shared/html.js';
import { icon } from '../../shared/icons.js';
import { t } from '../../shared/language.js';
import { numbered } from '../../shared/list.js';
import { loggedIn } from '../login.js';
import { postGrid } from './card.js';

const clockSlackMs = 60_000;

export const HotPosts = () => postGrid([], numbered('/blog/hot'), t('还没有笔记，来写第一篇吧', 'No posts yet; write the first'));

/** @type {import('../../shared/list.js').Source<Api.Post>} */
async function followed(cursor = { lastId: Math.round(serverNow()) + clockSlackMs }) {
  /** @type {Api.Feed | undefined} */
  const page = await get('/blog/of/follow', cursor);
  return { items: page?.list ?? [], next: { lastId: page?.minTime, offset: page?.offset } };
}

const Feed = loggedIn(
  () => postGrid([], followed, t('关注一些人，他们的笔记会出现在这里', 'Follow someone, and their posts appear here')),
);

/** @param {PageProps} props */
export function PostsPage({ query }) {
  const tab = query.get('tab') ?? 'hot';
  document.title = `${t('笔记', 'Posts')} · Snapup`;
  return html`<div class="stack">
    <h1 class="unseen">${t('笔记', 'Posts')}</h1>
    <div class="row apart">
      ${tabLinks({
        label: t('笔记', 'Posts'),
        current: tab,
        href: (value) => `/posts?tab=${value}`,
        tabs: [['hot', t('热门', 'Popular')], ['following', t('关注', 'Following')]],
      })}
      <a class="button primary" href="#/posts/new">${icon('plus')}${t('写笔记', 'Write')}</a>
    </div>
    <${tab === 'following' ? Feed : HotPosts} />
  </div>`;
}
