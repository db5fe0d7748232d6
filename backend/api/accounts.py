"""Tokens, invitations and members, for the account page and for scripts."""

from typing import Any

from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.models import User
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts import membership
from backend.accounts.authentication import member, require_administrator
from backend.accounts.models import ApiToken, Invitation, digest_of
from backend.web.requests import validated
from backend.web.schema import Shape

_SECRET = {"Cache-Control": "no-store"}


class TokenSerializer(serializers.ModelSerializer[ApiToken]):
    class Meta:
        model = ApiToken
        fields = ("id", "name", "created")


class IssuedTokenSerializer(TokenSerializer):
    token = serializers.CharField(help_text="It is not shown again.")

    class Meta(TokenSerializer.Meta):
        fields: Any = (*TokenSerializer.Meta.fields, "token")


class TokenViewSet(
    mixins.ListModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet[ApiToken]
):
    """Your API tokens. Deleting one revokes it."""

    queryset = ApiToken.objects.none()
    serializer_class = TokenSerializer

    def get_queryset(self) -> QuerySet[ApiToken]:
        return member(self.request).tokens.order_by("-pk")

    @extend_schema(responses={201: IssuedTokenSerializer})
    def create(self, request: Request) -> Response:
        secret = ApiToken.issue(user=member(request), **validated(TokenSerializer, request.data))
        fields = TokenSerializer(ApiToken.objects.get(digest=digest_of(secret))).data
        return Response({**fields, "token": secret}, 201, headers=_SECRET)


class InvitationSerializer(serializers.ModelSerializer[Invitation]):
    class Meta:
        model = Invitation
        fields = ("id", "created")


class IssuedLinkSerializer(Shape):
    link = serializers.CharField(help_text="It works once, and is not shown again.")


def _link(request: Request, path: str) -> Response:
    return Response({"link": request.build_absolute_uri(path)}, 201, headers=_SECRET)


class InvitationViewSet(
    mixins.ListModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet[Invitation]
):
    """Open invitations, for an administrator."""

    queryset = Invitation.objects.none()
    serializer_class = InvitationSerializer

    def get_queryset(self) -> QuerySet[Invitation]:
        require_administrator(self.request)
        return Invitation.open().order_by("-pk")

    @extend_schema(request=None, responses={201: IssuedLinkSerializer})
    def create(self, request: Request) -> Response:
        """A link that creates one account, within a week."""
        require_administrator(request)
        return _link(request, membership.invite(member(request)))


class MemberSerializer(serializers.ModelSerializer[User]):
    administrator = serializers.BooleanField(source="is_superuser")
    active = serializers.BooleanField(source="is_active")

    class Meta:
        model = User
        read_only_fields = ("username",)
        fields = ("id", "username", "administrator", "active")


class PasswordSerializer(Shape):
    old_password = serializers.CharField(trim_whitespace=False)
    new_password = serializers.CharField(trim_whitespace=False)


class MemberViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[User]):
    """The lab's people."""

    queryset = User.objects.order_by("username")
    serializer_class = MemberSerializer

    def partial_update(self, request: Request, pk: str) -> Response:
        """Promote, demote, or deactivate, which ends their access and keeps their work."""
        require_administrator(request)
        form = MemberSerializer(user := self.get_object(), request.data, partial=True)
        form.is_valid(raise_exception=True)
        membership.change(user, **form.validated_data)
        return Response(MemberSerializer(user).data)

    @extend_schema(request=None, responses={201: IssuedLinkSerializer})
    @action(detail=True, methods=["post"])
    def reset(self, request: Request, pk: str) -> Response:
        """A link, good for a day, that sets their password and lifts any lock-out."""
        require_administrator(request)
        return _link(request, membership.offer_reset(self.get_object(), member(request)))

    @action(detail=False)
    def me(self, request: Request) -> Response:
        return Response(MemberSerializer(member(request)).data)

    @extend_schema(request=PasswordSerializer, responses={204: None})
    @action(detail=False, methods=["post"], url_path="me/password")
    def password(self, request: Request) -> Response:
        """Change your password."""
        given = validated(PasswordSerializer, request.data)
        twice = dict.fromkeys(("new_password1", "new_password2"), given["new_password"])
        if not (form := PasswordChangeForm(member(request), {**given, **twice})).is_valid():
            said = " ".join(str(each) for messages in form.errors.values() for each in messages)
            raise serializers.ValidationError({"detail": said})
        (user := form.save(commit=False)).save(update_fields=["password"])
        if request.session.session_key:
            update_session_auth_hash(request, user)
        return Response(status=204)
