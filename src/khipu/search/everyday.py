"""Words that any conversation uses. A small store cannot learn from itself that they are common."""

from functools import cache, lru_cache

from khipu.search.scripts import is_hangul
from khipu.search.terms import analyse, is_cjk

_ENGLISH = """
able above actually add again against ago agree ahead almost alone along already alright always
amazing another answer anymore anyone anything anyway appreciate around ask available away awesome
back bad basically because become begin believe below best better between big bit break bring bye
call care carry case catch cause certain change check cheers choose clear close come complete
confirm continue cool correct course current day decide definitely describe detail different done
down drop during each early easy either else end enough even evening ever every everyone everything
exactly example excellent explain fact far feel few figure fine finish first fix follow forget
forward full fun further get give glad go good goodbye great guess haha half happen happy hard hear
hello help hey hi hmm hold hope however idea important indeed instead interesting issue joke keep
kind know last late later least leave less let like likely little lol long look lot love make matter
may maybe mean mention mind minute moment morning move need never new next nice night none nope
normally nothing now off often oh ok okay old once one only other out over own part people perfect
perhaps pick place please point possible prefer pretty probably problem proceed properly put
question quick quickly quite rather ready real really reason recall remember remind repeat rest
right run same say second see seem sense several short show simple since small someone something
sometimes soon sorry sound start step still stop stuff suggest summarize suppose sure take talk tell
thank thanks thing think though through thx time today together tomorrow tonight try turn
type understand until up use usual usually wait want way week welcome well whatever whether whole
wish within without wonder work worry wow wrong yeah year yep yes yesterday yet
"""
_CHINESE = """
你好 您好 大家 早上 晚上 上午 下午 今天 明天 昨天 现在 刚才 之前 之后 以前 以后 然后 后来 最近
时候 已经 正在 马上 一直 总是 老是 经常 还是 还有 或者 但是 不过 因为 所以 如果 虽然 而且 其实
可能 应该 可以 不能 不要 不用 不是 没有 没事 需要 必须 能够 想要 希望 觉得 认为 知道 明白 理解
记得 记住 忘记 告诉 提醒 看看 试试 想想 说说 帮忙 帮我 麻烦 请问 谢谢 感谢 多谢 辛苦 抱歉 再见
好的 好吧 不错 很好 太好 没错 对的 继续 接着 开始 结束 完成 停止 等等 稍等 一点 一些 有点 非常
比较 特别 真的 确实 到底 究竟 来着 这样 那样 这里 那里 这些 那些 怎样 东西 事情 问题 意思 情况
原因 办法 方法 方式 地方 自己 别的 其他 所有 全部 每次 一次 再次 重新 下一 一步 使用 进行 通过
对于 关于 以及 目前 当前 一般 通常 解释 总结 一遍 哈哈 收到 了解 看起 起来 出来 上次 平时 咱们
下来 下去 过来 做什 干嘛 怎办 算了 再试 撤销 详细
"""
_CHINESE_CHARACTERS = (
    "一不有人上下中大小来去到说要会能想看做用给对为以时后前好很再还又才只请让从被得着过"
)


@cache
def _everyday() -> frozenset[str]:
    words = _CHINESE.split()
    return frozenset(
        [*analyse(_ENGLISH), *words, *"".join(words), *_CHINESE_CHARACTERS, "嗯", "行"]
    )


def is_everyday(term: str) -> bool:
    return term in _everyday()


def content_words(text: str) -> set[str]:
    """The terms that say what a text is about: no everyday words and no lone characters."""
    return {term for term in analyse(text) if len(term) > 1 and not is_filler(term)}


@lru_cache(maxsize=4096)
def is_filler(term: str) -> bool:
    """Whether a term is too slight to tie two texts together."""
    if is_cjk(term) and not is_hangul(term) and (len(term) == 1 or not all(map(analyse, term))):
        return True
    return is_everyday(term) or (is_hangul(term) and len(term) == 1)
