import { get, send } from '../../shared/api.js';
import { Action } from '../../shared/controls.js';
import { count } from '../../shared/format.js';
import { html } from '../../shared/html.js';
import { icon } from '../../shared/icons.js';
import { t } from '../../shared/language.js';
import { useLoad } from '../../shared/load.js';
import { avatar } from '../../shared/pictures.js';
import { me } from '../../shared/session.js';

/**
 * @param {number | string} userId
 * @returns {Promise<Api.UserInfo>}
 */
export const fetchInfo = async (userId) => (await get(`/user/info/${userId}`)) ?? {};

/** @param {Api.User[]} users */
export const faces = (users) => html`<div class="faces">
  ${users.map((user) => html`<a href="#/people/${user.id}" title=${user.nickName} aria-label=${user.nickName}>
    ${avatar(user.icon, user.nickName)}
  </a>`)}
</div>`;

/** @param {{userId: number, onChange?: () => void}} props */
export function FollowButton({ userId, onChange }) {
  const following = useLoad(/** @returns {Promise<boolean>} */ () => get(`/follow/or/not/${userId}`), [userId]);
  async function toggle() {
    await send(`PUT /follow/${userId}/${!following.data}`);
    following.set(!following.data);
    onChange?.();
  }
  return following.ready && userId !== me.value?.id && html`<${Action} class="button ${following.data ? '' : 'primary'}"
    run=${toggle}>
    ${following.data ? t('已关注', 'Following') : t('关注', 'Follow')}
  <//>`;
}

/**
 * @param {Api.User} user
 * @param {Api.UserInfo} info
 * @param {View} buttons
 */
export function profile(user, info, buttons) {
  document.title = `${user.nickName} · Snapup`;
  return html`<section class="card stack profile">
    <div class="line">
      ${avatar(user.icon, user.nickName)}
      <div class="grow">
        <h1>${user.nickName}</h1>
        <p class="figures">
          <span><b>${count(info.followee ?? 0)}</b> ${t('关注', 'following')}</span>
          <span><b>${count(info.fans ?? 0)}</b> ${t('粉丝', info.fans === 1 ? 'follower' : 'followers')}</span>
          ${info.city && html`<span>${icon('pin')} ${info.city}</span>`}
        </p>
      </div>
    </div>
    ${info.introduce && html`<p class="prose">${info.introduce}</p>`}
    <div class="row">${buttons}</div>
  </section>`;
}
